add_library(sim_world STATIC broker.c group.c log.c model.c sensors.c store.c world.c)
target_link_libraries(sim_world PUBLIC sleet_core)
target_compile_definitions(sim_world PRIVATE SLEET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(sim_scheduler OBJECT faults.c fiber.c scheduler.c)
target_link_libraries(sim_scheduler PUBLIC sim_world)

# This copy of forward.c takes the place of the library's, so that sabotage.c can stand in front of it.
set(forwarding ${PROJECT_SOURCE_DIR}/src/engine/forward.c)
set_source_files_properties(${forwarding} PROPERTIES COMPILE_DEFINITIONS forward_admit=intact_forward_admit)
add_executable(sim main.c sabotage.c ${forwarding})
target_link_libraries(sim PRIVATE sleet_allocator sim_scheduler)

add_test(NAME sim COMMAND sim --count 400 --cover)
# A rebuild ends with an old tick owed, and newer input still on its way.
add_test(NAME sim_rebuild_closes_no_hour COMMAND sim --first 4210 --count 1)
foreach(defence fence outbox mark)
  add_test(NAME sim_fails_without_${defence} COMMAND sim --count 400 --without ${defence})
  set_tests_properties(sim_fails_without_${defence} PROPERTIES PASS_REGULAR_EXPRESSION "seed [0-9]+ at [0-9]+ ms")
endforeach()

add_executable(test_holes test_holes.c)
target_link_libraries(test_holes PRIVATE sim_scheduler unit_support)
add_test(NAME test_holes COMMAND test_holes)

add_executable(test_runtime_threads test_runtime_threads.c)
target_link_libraries(test_runtime_threads PRIVATE sim_world unit_support)
add_test(NAME test_runtime_threads COMMAND test_runtime_threads)
set_tests_properties(test_runtime_threads PROPERTIES LABELS threads)
