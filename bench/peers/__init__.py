"""The same pipeline, built the usual ways. They borrow dwell's rules, so as to store the same."""
