// A stage: plans when each action starts, starts it then, and shows how it goes.
#include "tools/physctl/load/load.h"

#include "proto/formats/words.h"
#include "tools/physctl/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOMENT_NS (100 * NS_PER_MS)
// A generator that is behind starts actions for this long at a time, and then looks for answers.
#define BURST_NS (200 * NS_PER_US)
// What has not started this long after its stage's end is dropped.
#define GRACE_NS NS_PER_S
// A ramp is taken as level for this long.
#define RAMP_STEP_S 1e-3

// ---- The plan -----------------------------------------------------------------------------------

static double ramp_at(ramp r, double fraction) {
    return r.from + (r.to - r.from) * fmin(fraction, 1);
}

static uint32_t active_clients(const scenario *s, double fraction) {
    return (uint32_t)ceil(ramp_at(s->stage_clients, fraction));
}

static double total_rate(const scenario *s, double fraction) {
    return ramp_at(s->stage_rate, fraction) * active_clients(s, fraction);
}

// Moves the plan on until the rate has added up to `actions`, or the stage is over.
static void plan_ahead(const load *l, scenario *s, double actions) {
    const double seconds = l->stage.seconds;
    while (s->next_s < seconds) {
        const double rate = total_rate(s, s->next_s / seconds);
        if (rate * RAMP_STEP_S >= actions && rate > 0) {
            s->next_s += actions / rate;
            return;
        }
        actions -= rate * RAMP_STEP_S;
        s->next_s += RAMP_STEP_S;
    }
}

// Gaps that are exponential make a Poisson process.
static void plan_next(load *l, scenario *s) {
    plan_ahead(l, s, s->random ? -log(1 - erand48(l->random)) : 1);
}

static uint64_t planned_ns(const load *l, const scenario *s) {
    if (s->next_s >= l->stage.seconds)
        return NEVER_NS;
    return l->stage.start_ns + (uint64_t)(s->next_s * NS_PER_S);
}

// NULL if the plan is at its end.
static scenario *next_to_act(load *l) {
    scenario *first = NULL;
    for (scenario *s = l->scenarios; s < l->scenarios + l->scenario_count; s++)
        if (planned_ns(l, s) < (first ? planned_ns(l, first) : NEVER_NS))
            first = s;
    return first;
}

// ---- Acting -------------------------------------------------------------------------------------

static void act(load *l, scenario *s, uint64_t now_ns) {
    const uint64_t due_ns = planned_ns(l, s);
    const uint32_t active = active_clients(s, s->next_s / l->stage.seconds);
    s->turn = s->turn + 1 < active ? s->turn + 1 : 0;
    plan_next(l, s);
    task *t = task_create(l);
    results_count(&l->results, t ? COUNT_ACTIONS : COUNT_DROPPED, 1);
    if (!t)
        return;
    t->is_action = true;
    t->planned_ns = due_ns;
    results_time(&l->results, SERIES_LAG, now_ns - due_ns);
    lua_rawgeti(t->thread, LUA_REGISTRYINDEX, s->action);
    lua_rawgeti(t->thread, LUA_REGISTRYINDEX, l->clients[s->first_client + s->turn]->object);
    lua_pushinteger(t->thread, (lua_Integer)++s->started);
    task_resume(l, t, 2);
}

static void drop_the_rest(load *l) {
    const double seconds = l->stage.seconds;
    for (scenario *s = l->scenarios; s < l->scenarios + l->scenario_count; s++) {
        double actions = 0;
        while (s->next_s < seconds) {
            actions += total_rate(s, s->next_s / seconds) * fmin(RAMP_STEP_S, seconds - s->next_s);
            s->next_s += RAMP_STEP_S;
        }
        results_count(&l->results, COUNT_DROPPED, (uint64_t)ceil(actions));
    }
}

// Returns when the next is due.
static uint64_t act_while_due(load *l) {
    const uint64_t began_ns = clock_now_ns();
    if (began_ns > l->stage.end_ns + GRACE_NS)
        drop_the_rest(l);
    for (uint64_t now_ns = began_ns;; now_ns = clock_now_ns()) {
        scenario *s = next_to_act(l);
        if (!s)
            return NEVER_NS;
        if (planned_ns(l, s) > now_ns || now_ns > began_ns + BURST_NS)
            return planned_ns(l, s);
        act(l, s, now_ns);
    }
}

// ---- Progress -----------------------------------------------------------------------------------

// A terminal sees the line change; a log gets it once, at the end.
static void show_progress(const load *l, bool last) {
    const bool live = isatty(STDERR_FILENO);
    if (!live && !last)
        return;
    const stage_result *stage = l->results.current;
    const tally *t = &stage->tally;
    const double seconds = (double)t->span_ns / NS_PER_S;
    const bool asks = t->series[SERIES_ANSWER] || !t->series[SERIES_ORDER];
    const series waited = asks ? SERIES_ANSWER : SERIES_ORDER;
    char name[16];
    const int length = snprintf(name, sizeof name, "%s", stage->name);
    fputs(live ? "\r\033[K  " : "  ", stderr);
    print_harmless(stderr, name);
    fprintf(stderr, "%*s %3.0f%% %6s/s  p99 ms: %s %s, tick %s",
            length < (int)sizeof name ? (int)sizeof name - 1 - length : 0, "",
            100 * fmin(1, seconds / l->stage.seconds),
            figure_brief(round((double)t->counts[COUNT_ACTIONS] / seconds)).text,
            series_name(NULL, waited), figure_ms(statistic_ms(tally_series(t, waited), 99)).text,
            figure_ms(statistic_ms(tally_series(t, SERIES_TICK), 99)).text);
    if (t->counts[COUNT_ERRORS])
        fprintf(stderr, "  errors %s", figure_brief((double)t->counts[COUNT_ERRORS]).text);
    else if (tally_generator_lagged(t))
        fputs("  generator lags", stderr);
    fputs(last ? "\n" : "", stderr);
}

static void end_moment(load *l, uint64_t now_ns) {
    const uint64_t middle_ns = now_ns - l->results.recent.span_ns / 2;
    const double fraction = (double)(middle_ns - l->stage.start_ns) / NS_PER_S / l->stage.seconds;
    double planned_rate = 0;
    for (uint32_t i = 0; i < l->scenario_count && fraction <= 1; i++)
        planned_rate += total_rate(&l->scenarios[i], fraction);
    results_end_moment(&l->results, (double)(now_ns - l->began_ns) / NS_PER_S, planned_rate);
    l->stage.next_moment_ns = now_ns + MOMENT_NS;
}

// ---- From start to end --------------------------------------------------------------------------

static void stage_begin(load *l) {
    const uint64_t now_ns = clock_now_ns();
    l->began_ns = l->began_ns ? l->began_ns : now_ns;
    stage_plan *plan = &l->stage;
    plan->start_ns = plan->accounted_ns = now_ns;
    plan->end_ns = now_ns + (uint64_t)(plan->seconds * NS_PER_S);
    plan->next_moment_ns = now_ns + MOMENT_NS;
    results *r = &l->results;
    stage_result *stage = r->current = &r->stages[r->stage_count++];
    memcpy(stage->name, plan->name, sizeof stage->name);
    stage->warm_up = plan->warm_up;
    stage->start_s = (double)(now_ns - l->began_ns) / NS_PER_S;
    for (scenario *s = l->scenarios; s < l->scenarios + l->scenario_count; s++) {
        s->next_s = 0;
        plan_ahead(l, s, 0.5);
    }
}

static uint64_t account_for_time(load *l) {
    const uint64_t now_ns = clock_now_ns();
    results_span(&l->results, now_ns - l->stage.accounted_ns, 0);
    return l->stage.accounted_ns = now_ns;
}

void stage_end(load *l) {
    end_moment(l, account_for_time(l));
    show_progress(l, true);
    l->results.current = NULL;
    l->stage = (stage_plan){0};
}

// A stage begins when the set-up before it is done. It lasts until all that it sent is back, so
// that a stall at its end is in its figures.
uint64_t stage_advance(load *l, uint64_t owed_since_ns) {
    stage_plan *plan = &l->stage;
    if (!plan->start_ns) {
        if (!plan->wanted || l->starting || owed_since_ns <= l->last_set_up_ns)
            return NEVER_NS;
        stage_begin(l);
    }
    if (plan->closed_ns && owed_since_ns > plan->closed_ns) {
        stage_end(l);
        task_resume(l, l->script, 0);
        return 0;
    }
    const uint64_t next_ns = act_while_due(l), now_ns = account_for_time(l);
    if (next_ns == NEVER_NS && now_ns >= plan->end_ns && !plan->closed_ns)
        plan->closed_ns = now_ns;
    const bool nearly_over =
        now_ns + MOMENT_NS / 2 > plan->end_ns && now_ns < plan->end_ns + MOMENT_NS / 2;
    if (now_ns >= plan->next_moment_ns && !nearly_over) {
        end_moment(l, now_ns);
        show_progress(l, false);
    }
    return plan->closed_ns ? NEVER_NS : min_u64(next_ns, plan->end_ns);
}
