# What the harness says about this container, and the places that all parts share.
package Settings;

our ($builder, $runner, $processes, $log_end, $read_bytes, $channel_bytes) = map { 0 + $_ } splice @ARGV, 0, 6;
our ($repo, $checkout, $channel, @dependency_folders) = @ARGV;
our $home = '/home/tester';
our $out = '/out';
# A workspace is a mount point, which cannot be set aside. It holds nothing but a locked program.
our $is_workspace = $repo eq '/workspace';
