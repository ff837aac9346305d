//! Usage, configuration and exit statuses of the command line.
