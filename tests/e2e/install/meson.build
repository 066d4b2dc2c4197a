# These build the whole project again, so scripts/test runs them as its stages `package` and `clone`.
