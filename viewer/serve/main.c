/* spimray-serve, which `spimray serve` runs. */
#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "hand_over.h"
#include "serve/server.h"
#include "session/must.h"
#include "session/options.h"

enum { USUAL_PORT = 8765, NAP_MICROSECONDS = 100000 };

static spim_status find_address(const char *host, char address[INET_ADDRSTRLEN], spim_error *err)
{
    struct addrinfo *found;
    const int problem = getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (problem)
        return cli_usage_error(err,
                               "option 'host': '%s' is no IPv4 address, nor the name of one: %s",
                               host, gai_strerror(problem));
    inet_ntop(AF_INET, &((struct sockaddr_in *)found->ai_addr)->sin_addr, address, INET_ADDRSTRLEN);
    freeaddrinfo(found);
    return SPIM_OK;
}

/* A saved picture lands on another machine, so the scene inside it must have whole paths. */
static void root_inputs(spim_scene *scene)
{
    spim_scene *given = scene_copy(scene);
    char *folder = getcwd(NULL, 0);
    spim_scene_clear_inputs(scene);
    const char *input;
    for (int i = 0; (input = spim_scene_input(given, i)); i++) {
        char *whole = NULL;
        if (*input == '/' || !folder || access(input, F_OK) ||
            asprintf(&whole, "%s/%s", folder, input) < 0)
            whole = NULL;
        spim_scene_add_path(scene, whole ? whole : input, NULL);
        free(whole);
    }
    free(folder);
    spim_scene_destroy(given);
}

/* An input that cannot be shown is better known at once, and in the terminal. Adding a path admits
 * its host, so that comes only after a stored scene's hosts have passed. */
static spim_status read_scene(const cli_arguments *arguments, spim_context *ctx, spim_scene **out,
                              spim_error *err)
{
    spim_status status = cli_scene(arguments, out, err);
    for (int i = 0; !status && spim_scene_input(*out, i); i++) {
        spim_source *source = NULL;
        status = spim_scene_open(ctx, *out, i, &source, err);
        spim_source_destroy(source);
    }
    if (!status && arguments->input_count) root_inputs(*out);
    return status;
}

/* A job's node is reached through the machine that it was submitted from. */
static void print_tunnel(const gate *g, const char *address, int port)
{
    const bool is_job = getenv("SLURM_JOB_ID");
    if (g->is_public || (!is_job && !getenv("SSH_CONNECTION"))) return;
    const struct passwd *account = getpwuid(getuid());
    const phrase user = account ? phrase_of("%s@", account->pw_name) : (phrase){0};
    const char *login = is_job ? getenv("SLURM_SUBMIT_HOST") : NULL;
    const phrase jump = login && strcmp(login, g->machine) != 0
                            ? phrase_of("-J %s%s ", user.text, login)
                            : (phrase){0};
    cli_log(NULL, SPIM_LOG_NOTE,
            phrase_of("on your own machine, run this and then open the address:\n"
                      "    ssh -N -L %d:%s:%d %s%s%s",
                      port, address, port, jump.text, user.text, g->machine)
                .text);
}

static spim_status run(server *s, const char *address, double wanted, spim_error *err)
{
    int port = server_start(s, address, wanted < 0 ? USUAL_PORT : (int)wanted);
    if (!port && wanted < 0) port = server_start(s, address, 0);
    if (!port)
        return cli_fail(
            err, SPIM_ERR_IO,
            "cannot listen on port %.0f of %s: it is in use or not ours; --port 0 picks "
            "a free one",
            wanted < 0 ? 0 : wanted, address);
    if (s->gate.is_public)
        cli_log(NULL, SPIM_LOG_WARNING,
                "the token and the pictures cross the network unencrypted; prefer an SSH tunnel");
    print_tunnel(&s->gate, address, port);
    if (printf("http://%s:%d/?token=%s\n", strcmp(address, "0.0.0.0") ? address : s->gate.machine,
               port, s->gate.token) < 0 ||
        fflush(stdout))
        return cli_fail(err, SPIM_ERR_IO, "cannot print the address: %s", strerror(errno));
    while (!cli_interrupted(NULL)) {
        usleep(NAP_MICROSECONDS);
        server_expire(s);
    }
    return cli_fail(err, SPIM_ERR_CANCELLED, "interrupted");
}

static spim_status serve(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    char address[INET_ADDRSTRLEN] = "127.0.0.1";
    double port = -1;
    spim_scene *scene = NULL;
    server s = {.seats = {ctx, .lock = PTHREAD_MUTEX_INITIALIZER},
                .rendering = PTHREAD_MUTEX_INITIALIZER};
    spim_status status = cli_number(arguments, "port", 0, UINT16_MAX, &port, err);
    if (!status && port != (int)port)
        status = cli_usage_error(err, "option 'port': %g is not a whole number", port);
    if (!status && cli_value(arguments, "host"))
        status = find_address(cli_value(arguments, "host"), address, err);
    if (!status) status = read_scene(arguments, ctx, &scene, err);
    if (!status) status = gate_create(&s.gate, arguments, strncmp(address, "127.", 4) != 0, err);
    if (!status) status = spim_renderer_create(ctx, &s.renderer, err);
    s.seats.scene = scene;
    cli_terminal_listen(seats_listen, &s.seats);
    mg_init_library(MG_FEATURES_WEBSOCKET);
    if (!status) status = run(&s, address, port, err);
    server_stop(&s);
    mg_exit_library();
    spim_renderer_destroy(s.renderer);
    cli_terminal_listen(NULL, NULL);
    spim_scene_destroy(scene);
    return status;
}

int main(int argc, char **argv)
{
    return cli_take_over(cli_serve, serve, argc, argv);
}
