// The port's ops that load and unload scenes.
#include "tools/physctl/port.h"

// Every kind of id begins with its slot.
static void write_slots(json_writer *w, const char *key, physd_array ids) {
    json_begin_list(w, key);
    for (uint32_t i = 0; i < ids.count; i++)
        json_write_count(w, NULL, *(const uint32_t *)array_item(&ids, i));
    json_end_list(w);
}

static void write_loaded(json_writer *w, uint32_t number, const physd_loaded_scene *loaded) {
    json_write_count(w, "scene", number);
    write_slots(w, "bodies", loaded->bodies);
    write_slots(w, "joints", loaded->joints);
    write_slots(w, "vehicles", loaded->vehicles);
    json_begin_list(w, "materials");
    for (uint32_t i = 0; i < loaded->materials.count; i++) {
        const physd_scene_material *m = array_item(&loaded->materials, i);
        json_begin_object(w, NULL);
        json_write_count(w, "in_file", m->in_file);
        json_write_count(w, "in_world", m->in_world);
        json_end_object(w);
    }
    json_end_list(w);
    json_begin_list(w, "ignored");
    for (uint32_t i = 0; i < loaded->ignored.count; i++)
        json_write_text(w, NULL, *(const char *const *)array_item(&loaded->ignored, i));
    json_end_list(w);
}

// It waits even under --no-wait, since the slots are not certain before the world has them.
physd_status serve_load_scene(port *p, const call_arguments *given) {
    physd_scene *file = NULL;
    TRY(physd_read_scene_file(given->file, &file, &p->error));
    port_catch_up(p);
    uint32_t number = 0;
    const physd_status status =
        physd_load_scene(p->c, file, given->position, given->rotation, &number);
    physd_free_scene(file);
    CALL(status);
    CALL(physd_wait(p->c, PHYSD_WAIT_SCENE, number, PHYSD_FOREVER));
    physd_loaded_scene loaded;
    CALL(physd_poll_scene(p->c, number, &loaded, sizeof loaded));
    write_loaded(port_answer(p), number, &loaded);
    return PHYSD_OK;
}

physd_status serve_unload_scene(port *p, const call_arguments *given) {
    port_catch_up(p); // to see which of its bodies are left
    const uint64_t before = physd_last_order(p->c);
    CALL(physd_unload_scene(p->c, given->scene));
    return physd_last_order(p->c) == before ? port_ok(p) : port_gave(p, PHYSD_OK);
}
