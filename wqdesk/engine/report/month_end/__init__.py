"""The month-end report: a month laid out like the regulator's form, checked, and signed."""
