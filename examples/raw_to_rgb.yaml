# Develops an 8-bit Bayer frame, such as an industrial camera gives, into a picture for a display.
#   tilewire run examples/raw_to_rgb.yaml -i bayer.png -o picture.png
name: raw_to_rgb
inputs:
  - {name: raw, format: u8}
nodes:
  - op: demosaic
    inputs: [raw]
    outputs: [rgb]
    params: {pattern: gbrg, black_level: 16, white_balance: [2, 1, 1.5], gamma: 2.2}
outputs: [rgb]
