# Makes a photo look painted, with the op that kuwahara.c adds.
#   scripts/build kuwahara
#   tilewire run examples/plugin/painting.yaml --plugin-dir build/examples/plugins -i photo.jpg -o painting.png
name: painting
inputs:
  - {name: photo, format: rgb}
nodes:
  - {op: color_convert, inputs: [photo], outputs: [yuv], params: {output_format: yuv4}}
  - {op: channel_extract, inputs: [yuv], outputs: [y], params: {channel: y}}
  - {name: brush, op: kuwahara, inputs: [photo, y], outputs: [painting], params: {radius: 4}}
outputs: [painting]
