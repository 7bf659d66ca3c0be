# How much each pixel of a grey picture is a corner, as f32. It is positive at corners and negative along edges.
#   tilewire run examples/harris_response.yaml -i photo.jpg -o response.tiff
name: harris_response
inputs:
  - {name: gray, format: u8}
nodes:
  - {name: harris, op: harris_response, inputs: [gray], outputs: [response], params: {sensitivity: 0.04}}
outputs: [response]
