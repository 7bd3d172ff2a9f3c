pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# test_NAME.c is one program; every other .c file here is shared by them all.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${support})
target_link_libraries(unit_support PUBLIC sleet_core PkgConfig::CMOCKA)
target_compile_definitions(unit_support PUBLIC SLEET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  if(name MATCHES "^test_(kafka|redis|notify|delivery|api)")
    target_link_libraries(${name} PRIVATE sleet_io)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  if(name MATCHES "_threads$")
    set_tests_properties(${name} PROPERTIES LABELS threads)
  endif()
endforeach()

target_sources(test_demo_story PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/demo_sensors.c)

if(SLEET_SANITIZE MATCHES "thread")
  target_sources(test_notify_threads PRIVATE ../harness/tsan_threads.c)
endif()
