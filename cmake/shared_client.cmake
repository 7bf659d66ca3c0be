# lib/libtilewire.so: the C++ client for programs outside this tree. Protobuf allows a process only one copy of our
# messages, so libraries that may meet in one process link this, and not tilewire_client.
add_library(tilewire_shared SHARED)
foreach(part base data proto rpc transport graph graph_wire client)
  target_sources(tilewire_shared PRIVATE $<TARGET_OBJECTS:tilewire_${part}>)
endforeach()
target_include_directories(tilewire_shared INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(tilewire_shared SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tilewire_shared PRIVATE tilewire_client
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::synchronization absl::time
         absl::flat_hash_map protobuf::libprotobuf)
set_target_properties(tilewire_shared PROPERTIES OUTPUT_NAME tilewire LINKER_LANGUAGE CXX
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# tilewire_export(TARGET MAP)
# Exports only what the version script names. The library is never unloaded, as its threads may outlast a dlclose.
function(tilewire_export target map)
  target_link_options(${target} PRIVATE -Wl,--version-script=${map} -Wl,-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endfunction()
tilewire_export(tilewire_shared ${PROJECT_SOURCE_DIR}/client/cpp/exports.map)
