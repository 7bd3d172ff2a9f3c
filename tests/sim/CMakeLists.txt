add_library(sim_world STATIC broker.c faults.c group.c log.c model.c sensors.c store.c world.c)
target_link_libraries(sim_world PUBLIC sleet_core)
target_compile_definitions(sim_world PRIVATE SLEET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(sim_scheduler OBJECT fiber.c scheduler.c)
target_link_libraries(sim_scheduler PUBLIC sim_world)

# This copy of forward.c takes the place of the library's, so that sabotage.c can stand in front of it.
set(forwarding ${PROJECT_SOURCE_DIR}/src/engine/forward.c)
set_source_files_properties(${forwarding} PROPERTIES COMPILE_DEFINITIONS forward_admit=intact_forward_admit)
add_executable(sim main.c sabotage.c ${forwarding})
target_link_libraries(sim PRIVATE sleet_allocator sim_scheduler)

add_test(NAME sim COMMAND sim --count 400 --cover)
foreach(defence fence outbox mark)
  add_test(NAME sim_fails_without_${defence} COMMAND sim --count 2000 --without ${defence})
  set_tests_properties(sim_fails_without_${defence} PROPERTIES PASS_REGULAR_EXPRESSION "seed [0-9]+ at [0-9]+ ms")
endforeach()
