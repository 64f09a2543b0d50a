"""The values that every exam shares: Case, Annotation, Findings, Exam."""
