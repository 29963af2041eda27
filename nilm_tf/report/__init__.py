"""One self-contained HTML page about a home's estimates."""

from nilm_tf.report.page import write_report

__all__ = ["write_report"]
