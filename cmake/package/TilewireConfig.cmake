# find_package(Tilewire [COMPONENTS client openvx])
#
#   client  Tilewire::client, the C++ client. It needs Abseil and Protobuf.
#   openvx  Tilewire::openvx and Tilewire::vxu, which need only a C compiler.
#
# The default is both, or only openvx in a project without C++.
include(CMakeFindDependencyMacro)

function(_tilewire_import name file includes links)
  if(NOT TARGET Tilewire::${name})
    get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." REALPATH)
    get_filename_component(library "${prefix}/lib/${file}" REALPATH)
    get_filename_component(soname "${library}" NAME)
    add_library(Tilewire::${name} SHARED IMPORTED)
    set_target_properties(Tilewire::${name} PROPERTIES IMPORTED_LOCATION "${library}" IMPORTED_SONAME "${soname}"
      INTERFACE_INCLUDE_DIRECTORIES "${prefix}/${includes}" INTERFACE_LINK_LIBRARIES "${links}")
  endif()
endfunction()

set(_tilewire_components ${Tilewire_FIND_COMPONENTS})
if(NOT _tilewire_components AND CMAKE_CXX_COMPILER_LOADED)
  set(_tilewire_components openvx client)
elseif(NOT _tilewire_components)
  set(_tilewire_components openvx)
endif()

foreach(_tilewire_component ${_tilewire_components})
  if(_tilewire_component STREQUAL "client")
    find_dependency(absl CONFIG)
    find_dependency(Protobuf MODULE)
    _tilewire_import(client libtilewire.so include/tilewire
      "absl::statusor;absl::strings;absl::str_format;absl::synchronization;absl::time;absl::flat_hash_map;protobuf::libprotobuf")
    set_target_properties(Tilewire::client PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_20)
    set(Tilewire_client_FOUND TRUE)
  elseif(_tilewire_component STREQUAL "openvx")
    _tilewire_import(openvx libopenvx.so include "")
    _tilewire_import(vxu libvxu.so include Tilewire::openvx)
    set(Tilewire_openvx_FOUND TRUE)
  elseif(Tilewire_FIND_REQUIRED_${_tilewire_component})
    set(Tilewire_FOUND FALSE)
    set(Tilewire_NOT_FOUND_MESSAGE "Tilewire has no component '${_tilewire_component}'; it has client and openvx")
  endif()
endforeach()
