"""One thin function per rule: function(job, plan, path). The path is temporary, and gets its name on success."""
