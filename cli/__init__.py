"""The dwellctl commands: settings and wiring, no logic."""
