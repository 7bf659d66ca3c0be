tilewire_library(inference PUBLIC tilewire_ops tilewire_passes PRIVATE tilewire_telemetry ${CMAKE_DL_LIBS})
configure_file(helper/tilewire_model_helper.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tilewire_model_helper.py COPYONLY)

# lib/tilewire_dnn.so, which tilewire_inference loads on first use.
set(ports ${CMAKE_CURRENT_BINARY_DIR}/onnx_ports.pb)
add_custom_command(OUTPUT ${ports}.cc ${ports}.h DEPENDS opencv/onnx_ports.proto VERBATIM
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/opencv --cpp_out=. onnx_ports.proto)
set_source_files_properties(${ports}.cc PROPERTIES COMPILE_OPTIONS "-w;-O1")
add_library(tilewire_dnn MODULE opencv/dnn_module.cc tensor.cc ${ports}.cc)
set_target_properties(tilewire_dnn PROPERTIES PREFIX "")
target_include_directories(tilewire_dnn SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tilewire_dnn PRIVATE tilewire_data opencv::core opencv::dnn protobuf::libprotobuf)
add_dependencies(tilewire_inference tilewire_dnn)
