/* The helper process: the only code that runs with a capability. */
#pragma once

/* Takes over a child that has just been forked, and serves until the channel closes. */
_Noreturn void helper_serve(int channel);
