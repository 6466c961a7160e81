"""What only staff run. A student's kit has every subpackage but this one."""
