# scripts/bench-names builds its own, for each architecture. These are for the compilers' checks.
shared_module('fake-events', 'fake_events.c', dependencies: cc.find_library('dl'), build_by_default: false)
shared_module('chosen-counts', 'chosen_counts.c', dependencies: cc.find_library('dl'), build_by_default: false)
