# Evens out the light in a grey picture and keeps all its detail, by flattening the base of a Laplacian pyramid.
#   tilewire run examples/laplacian_detail.yaml -i photo.jpg -o even.png
name: laplacian_detail
inputs:
  - {name: gray, format: u8}
nodes:
  - {op: laplacian_pyramid, inputs: [gray], outputs: [detail, light], params: {levels: 4}}
  # The light goes halfway to middle grey.
  - {op: multiply_scalar, inputs: [light], outputs: [half], params: {value: 0.5, output_format: u8}}
  - {op: add_scalar, inputs: [half], outputs: [flat], params: {value: 64, output_format: u8}}
  - {op: laplacian_reconstruct, inputs: [detail, flat], outputs: [even]}
outputs: [even]
