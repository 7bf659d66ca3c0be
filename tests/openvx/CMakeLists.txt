# Not `tilewire_test`, which would link a second copy of what libtilewire.so has.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(openvx_test ${sources})
set_target_properties(openvx_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin ENABLE_EXPORTS ON)
target_link_libraries(openvx_test PRIVATE openvx_checked GTest::gmock_main)
tilewire_use_precompiled(openvx_test)
add_test(NAME openvx COMMAND openvx_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set_tests_properties(openvx PROPERTIES TIMEOUT 600)

add_library(negate MODULE negate_module.c)
target_include_directories(negate PRIVATE ${PROJECT_SOURCE_DIR}/client/openvx/include)
set_target_properties(negate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins/openvx)
add_dependencies(openvx_test negate tilewire)
