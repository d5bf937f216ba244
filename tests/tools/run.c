#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

session session_open(const char *program, const char *const *arguments, const char *input_path) {
    const path file = built_program(program);
    const char *words[16] = {file.text};
    for (int i = 0; arguments[i]; i++)
        words[i + 1] = arguments[i];
    session s = {.errors = private_path("errors-XXXXXX")};
    const int errors = mkostemp(s.errors.text, O_CLOEXEC);
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    cr_assert(errors >= 0 && pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
    s.pid = fork_child();
    if (s.pid == 0) {
        dup2(input_path ? open(input_path, O_RDONLY | O_CLOEXEC) : input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        execv(file.text, (char *const *)words);
        _exit(127);
    }
    close(errors);
    close(input[0]);
    close(output[1]);
    s.input = fdopen(input[1], "w");
    s.output = fdopen(output[0], "r");
    return s;
}

static text read_rest(FILE *stream) {
    text rest = {{0}};
    cr_assert_lt(fread(rest.bytes, 1, sizeof rest.bytes - 1, stream), sizeof rest.bytes - 1);
    fclose(stream);
    return rest;
}

text session_read(const session *s) {
    text line;
    if (!fgets(line.bytes, sizeof line.bytes, s->output)) {
        const text errors = read_rest(fopen(s->errors.text, "r"));
        cr_assert_fail("no answer: %s", errors.bytes);
    }
    line.bytes[strcspn(line.bytes, "\n")] = 0;
    return line;
}

text session_ask(const session *s, const char *line) {
    const text requoted = requote(line);
    fprintf(s->input, "%s\n", requoted.bytes);
    fflush(s->input);
    return session_read(s);
}

outcome session_close(const session *s) {
    fclose(s->input);
    outcome end = {.output = read_rest(s->output)};
    end.status = await_child(s->pid);
    end.errors = read_rest(fopen(s->errors.text, "r"));
    return end;
}

outcome physctl(int status, const char *const *arguments) {
    const session s = session_open("physctl", arguments, NULL);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, status, "physctl %s ended with %d: %s", arguments[0], end.status,
                 end.errors.bytes);
    return end;
}

text requote(const char *words) {
    text copy;
    snprintf(copy.bytes, sizeof copy.bytes, "%s", words);
    for (char *quote = copy.bytes; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

void assert_says(const char *whole, const char *part) {
    assert_contains(whole, requote(part).bytes);
}

double number_in(const char *json, const char *key, int index) {
    cJSON *root = cJSON_ParseWithOpts(json, NULL, true);
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(root, key);
    if (index >= 0)
        value = cJSON_GetArrayItem(value, index);
    cr_assert(cJSON_IsNumber(value), "no number under %s in %s", key, json);
    const double number = cJSON_GetNumberValue(value);
    cJSON_Delete(root);
    return number;
}
