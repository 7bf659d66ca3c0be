# Precompiled forms of precompiled.h, shared by every target. CMake's own are made once per target and name the
# checkout's path, which would defeat ccache.

# tilewire_precompile(FLAVOUR flags...)
function(tilewire_precompile flavour)
  set(stem ${PROJECT_BINARY_DIR}/precompiled/${flavour})
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}")
  list(APPEND flags -std=c++20 -fPIC -pthread ${TILEWIRE_SANITIZE_FLAGS} ${ARGN})
  list(JOIN flags " " flags)
  # scripts/tidy.py makes its own from these flags.
  file(CONFIGURE OUTPUT ${stem}.flags CONTENT "${flags}\n")
  set(header ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
  if(NOT flavour STREQUAL "base")
    set(header ${stem}.h)
    file(GLOB_RECURSE protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.proto)
    add_custom_command(OUTPUT ${header} DEPENDS cmake/precompiled.h cmake/precompiled_protos.h ${protos} VERBATIM
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/cmake COMMAND cp precompiled.h ${header}
      COMMAND awk -v generated=${PROJECT_BINARY_DIR}/generated -f inline_generated.awk precompiled_protos.h >> ${header})
  endif()
  # Read from standard input in the root folder, the result holds no path of ours.
  add_custom_command(OUTPUT ${stem}.pch DEPFILE ${stem}.d DEPENDS ${header} ${stem}.flags ${header_packages}
    WORKING_DIRECTORY / VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} @${stem}.flags -fpch-instantiate-templates -Xclang -fno-pch-timestamp
            -MD -MF ${stem}.d -o ${stem}.pch -x c++-header - < ${header})
  add_custom_target(precompiled_${flavour} DEPENDS ${stem}.pch)
  if(TARGET precompiled_packages)
    add_dependencies(precompiled_${flavour} precompiled_packages)
  endif()
endfunction()

# tilewire_use_precompiled(TARGET)
# The flavour is the folder's TILEWIRE_PRECOMPILED: base, rpc or tests.
function(tilewire_use_precompiled target)
  if(TARGET precompiled_${TILEWIRE_PRECOMPILED})
    set(pch precompiled/${TILEWIRE_PRECOMPILED}.pch)
    target_compile_options(${target} PRIVATE -fPIC -pthread "SHELL:-include-pch ${pch}" ${TILEWIRE_FLAGS_${TILEWIRE_PRECOMPILED}})
    # Programs would get -fPIE, which does not match.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    add_dependencies(${target} precompiled_${TILEWIRE_PRECOMPILED})
    get_target_property(sources ${target} SOURCES)
    set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/${pch})
  endif()
endfunction()

set(TILEWIRE_PRECOMPILED base)
if(TILEWIRE_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  # An upgraded system header keeps its package's date, so only the package's version shows that it changed.
  if(EXISTS /var/lib/dpkg/status)
    set(header_packages ${PROJECT_BINARY_DIR}/precompiled/packages)
    add_custom_command(OUTPUT ${header_packages} DEPENDS /var/lib/dpkg/status VERBATIM
      COMMAND sh -c "dpkg-query -W | grep -E '^(clang-19|(linux-libc|lib(c6|stdc|absl|protobuf|grpc|gmock|gtest))[^ ]*-dev)' >$0.new; cmp -s $0.new $0 || cp $0.new $0" ${header_packages})
    add_custom_target(precompiled_packages DEPENDS ${header_packages})
  endif()
  tilewire_precompile(base)
  # Unoptimised, the code that handles messages compiles in half the time. Kernels stay optimised.
  if("$ENV{TILEWIRE_QUICK}")
    set(TILEWIRE_FLAGS_rpc -O0)
  endif()
  tilewire_precompile(rpc ${TILEWIRE_FLAGS_rpc} -DTILEWIRE_PRECOMPILE_RPC)
  tilewire_precompile(tests -O0 -DTILEWIRE_PRECOMPILE_RPC -DTILEWIRE_PRECOMPILE_TESTS -DGTEST_HAS_PTHREAD=1)
endif()
