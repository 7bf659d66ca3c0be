# `cmake --install build --prefix DIR`. The component `runtime` is the program with all that it loads, and needs only
# the target `tilewire`. `libraries` is what other programs use. The parts find each other by relative paths, so the
# folder is always lib/, and the installed tree can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(tilewire PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)  # For LLVM.
install(TARGETS tilewire RUNTIME DESTINATION bin COMPONENT runtime)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ DESTINATION lib COMPONENT runtime USE_SOURCE_PERMISSIONS
  FILES_MATCHING REGEX "/tilewire[-_][^/]*$")
install(DIRECTORY examples DESTINATION share/tilewire COMPONENT runtime
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY proto/tilewire/v1 DESTINATION share/tilewire/proto/tilewire COMPONENT runtime)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
install(TARGETS tilewire_shared openvx vxu LIBRARY DESTINATION lib)
if(TARGET gsttilewire)
  install(TARGETS gsttilewire LIBRARY DESTINATION lib/gstreamer-1.0 OPTIONAL)  # Only if it was built.
endif()
install(DIRECTORY client/openvx/include/VX DESTINATION include)
install(FILES worker/plugins/abi/tilewire_plugin.h DESTINATION include)

# The C++ client's headers, and all that they include.
set(pending client/cpp/client.h client/cpp/graph_builder.h client/cpp/private_cluster.h core/base/status_macros.h
  graph/fault.h graph/reader.h graph/verifier.h graph/wire/graph_proto.h)
set(seen "")
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST seen AND EXISTS ${PROJECT_SOURCE_DIR}/${header})
    list(APPEND seen ${header})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION include/tilewire/${folder})
    file(STRINGS ${header} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "#include \"([^\"]*)\".*" "\\1")
    list(APPEND pending ${includes})
  endif()
endwhile()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${seen})
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/tilewire/v1 DESTINATION include/tilewire/tilewire
  FILES_MATCHING PATTERN *.grpc.pb.h EXCLUDE PATTERN *.pb.h)

set(package ${PROJECT_BINARY_DIR}/package)
write_basic_package_version_file(${package}/TilewireConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/package/TilewireConfig.cmake ${package}/TilewireConfigVersion.cmake DESTINATION lib/cmake/Tilewire)
foreach(name tilewire tilewire-openvx)
  configure_file(cmake/package/${name}.pc.in ${package}/${name}.pc @ONLY)
  install(FILES ${package}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
