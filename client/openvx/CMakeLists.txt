file(GLOB sources CONFIGURE_DEPENDS api/*.cc kernels/*.cc objects/*.cc run/*.cc)

# They have no version in their names, like the libraries that existing programs were linked with.
add_library(openvx SHARED ${sources})
target_include_directories(openvx PUBLIC include)
target_link_libraries(openvx PRIVATE tilewire_shared ${CMAKE_DL_LIBS})
tilewire_use_precompiled(openvx)
tilewire_export(openvx ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(vxu SHARED vxu/vxu.cc)
target_link_libraries(vxu PUBLIC openvx)
tilewire_export(vxu ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The same code for the tests, with AddressSanitizer unless the whole build has a sanitizer of its own. The
# precompiled headers do not suit that, so several sources are compiled as one.
if(TILEWIRE_TESTS)
  add_library(openvx_checked OBJECT ${sources} vxu/vxu.cc)
  target_include_directories(openvx_checked PUBLIC include)
  target_link_libraries(openvx_checked PUBLIC tilewire_shared ${CMAKE_DL_LIBS})
  set_target_properties(openvx_checked PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8 EXPORT_COMPILE_COMMANDS OFF)
  if(NOT TILEWIRE_SANITIZE)
    target_compile_options(openvx_checked PRIVATE -O0 -g1 -fsanitize=address)
    target_link_options(openvx_checked INTERFACE -fsanitize=address)
  endif()
endif()
