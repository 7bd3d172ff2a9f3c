add_library(fuzz_support STATIC fuzz.c)
target_link_libraries(fuzz_support PUBLIC sleet_core)
target_compile_definitions(fuzz_support PRIVATE SLEET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(name fuzz_avro fuzz_bundle fuzz_readings fuzz_stored)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_executable(write_seeds write_seeds.c)
target_link_libraries(write_seeds PRIVATE fuzz_support)
