/* What happened to one metric of one cell between two runs. See docs/compare-method.md. */
#pragma once

#include "results/run_results.h"

/* In the order in which one metric's outcome overrides another's for the whole cell. */
enum change_outcome { CHANGE_NONE, CHANGE_BETTER, CHANGE_UNSURE, CHANGE_WORSE };

struct change {
    enum metric_id metric;
    enum change_outcome outcome;
    const char *remark; /* why it is unsure, or what it points to; else NULL */
    double old, new;    /* in the metric's unit; NAN where a run has too little to say */
    /* New cost over old, so over 1 is worse for a rate too, and its 95% interval. Or NAN. */
    double ratio, low, high;
    double resolution_ns;     /* of a time: a smaller change may be the clock's own */
    bool has_wider_threshold; /* than the user's, as the time is brief or unsteady */
    bool gates;
    bool looks_worse; /* it is unsure, but too far the wrong way to approve a driver on */
};

struct change_rules {
    double threshold;                /* the smallest change that counts, as a share */
    size_t timing_count;             /* how many gating times are compared at once */
    double old_control, new_control; /* each run's control_level */
    size_t pair_count;               /* of runs that are compared at once; 0 counts as 1 */
    bool is_control_page_fill;       /* and not the CPU's loop */
    double surely_scaled_share; /* of the control's change, which a timed call is known to follow */
};

/* A disturbance seldom explains this ratio. */
#define FAR_WORSE 1.5

/* A judge for each kind of tolerance. `change` comes with its metric, `gates` and both medians. */
typedef void judge_change(const struct cell_result *old, const struct cell_result *new,
                          const struct change_rules *rules, struct change *change);
judge_change judge_time, judge_amount, judge_driver_count, judge_leak;
