# Takes a lens's distortion out of a picture or a video. These numbers are for OpenCV's sample left01.jpg;
# examples/python/lens_params.py prints them from your own calibration.
#   tilewire run examples/undistort.yaml -i left01.jpg -o straight.png
name: undistort
border: constant  # What the lens did not see is black.
inputs:
  - {name: picture, format: rgb}
nodes:
  - op: undistort
    inputs: [picture]
    outputs: [straight]
    params:
      camera_matrix: [535.916, 0, 342.283, 0, 535.916, 235.571, 0, 0, 1]
      distortion: [-0.266373, -0.038589, 0.001783, -0.000281, 0.238392]
      calibrated_size: [640, 480]
outputs: [straight]
