tilewire_library(bench DIR common PUBLIC tilewire_graph PRIVATE tilewire_media opencv::core opencv::imgproc)

# One program for each of the other folders.
function(tilewire_benchmark name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_bench ${sources})
  target_link_libraries(${name}_bench PRIVATE tilewire_bench tilewire_cpu tilewire_reference tilewire_worker ${ARGN})
  tilewire_use_precompiled(${name}_bench)
endfunction()

tilewire_benchmark(compute tilewire_planner)
tilewire_benchmark(planner tilewire_planner)
tilewire_benchmark(python)
add_dependencies(python_bench tilewire)
tilewire_benchmark(serving tilewire_client tilewire_transport opencv::core opencv::imgproc)
add_dependencies(serving_bench tilewire)
tilewire_benchmark(cameron tilewire_fpga)
tilewire_benchmark(synthesis tilewire_fpga_emit)
target_sources(synthesis_bench PRIVATE cameron/kernels.cc)

add_executable(openvx_bench openvx/small_graphs.c)
target_link_libraries(openvx_bench PRIVATE vxu)
add_dependencies(openvx_bench example_pseudo_canny tilewire)

# These run graphs or start real daemons with the tests' helpers.
if(TILEWIRE_TESTS)
  tilewire_benchmark(ops tilewire_in_process tilewire_media opencv::core opencv::imgproc opencv::features2d opencv::video)
  tilewire_benchmark(preprocess tilewire_media opencv::core opencv::imgproc opencv::calib3d opencv::dnn)
  tilewire_benchmark(streams tilewire_local_cluster tilewire_transport)
  add_dependencies(streams_bench tilewire)
  tilewire_benchmark(prediction tilewire_local_cluster tilewire_transport)
  add_dependencies(prediction_bench tilewire)
  tilewire_benchmark(scaling tilewire_local_cluster tilewire_planner tilewire_transport)
  add_dependencies(scaling_bench tilewire)
endif()

# Its peer is in OpenCV's large contrib package, which `scripts/setup bench` installs.
find_library(OPENCV_optflow_LIBRARY opencv_optflow)
if(TILEWIRE_TESTS AND OPENCV_optflow_LIBRARY)
  tilewire_benchmark(flow tilewire_in_process tilewire_media opencv::core opencv::imgproc ${OPENCV_optflow_LIBRARY})
endif()
