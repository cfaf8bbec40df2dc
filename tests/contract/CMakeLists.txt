# The kernel that holds SMs is embedded in the test program, so that the program can move to a GPU machine.
list(GET GEMMSMITH_ARCH_NAMES 0 arch)
set(code_object ${CMAKE_CURRENT_BINARY_DIR}/hold_sms.fatbin)
gemmsmith_add_code_object(${code_object} ${CMAKE_CURRENT_SOURCE_DIR}/hold_sms.cu ${arch})
add_custom_target(gemmsmith_hold_sms DEPENDS ${code_object})
add_dependencies(gemmsmith_tests gemmsmith_hold_sms)
set_source_files_properties(sharing_test.c TARGET_DIRECTORY gemmsmith_tests PROPERTIES
    COMPILE_DEFINITIONS HOLD_SMS_FILE="${code_object}"
    OBJECT_DEPENDS ${code_object})
