# The system calls that perl-base has no function for.
package Kernel;

use Config;

my @NAMES = qw(capset clock_gettime inotify_add_watch inotify_init1 llistxattr lremovexattr mknodat prlimit64
    rt_sigprocmask setgroups setresgid setresuid signalfd4 statx utimensat wait4);
my %NUMBERS = (
    'x86_64' => [126, 228, 254, 294, 195, 198, 259, 302, 14, 116, 119, 117, 289, 332, 280, 61],
    'aarch64|riscv64|loongarch64' => [91, 113, 27, 26, 12, 15, 33, 261, 135, 159, 149, 147, 74, 291, 88, 260],
    'powerpc64' => [184, 246, 276, 318, 216, 219, 288, 325, 174, 81, 169, 164, 313, 383, 304, 114],
    's390x' => [185, 260, 285, 324, 231, 234, 290, 334, 175, 206, 210, 208, 322, 379, 315, 114],
);
my ($family) = grep { $Config{archname} =~ /^(?:$_)/ } keys %NUMBERS
    or die "the sandbox does not know the system calls of $Config{archname}\n";
my %number;
@number{@NAMES} = @{ $NUMBERS{$family} };
our $PEER_CREDENTIALS = $family eq 'powerpc64' ? 21 : 17;

my ($HERE, $NO_FOLLOW) = (-100, 0x100);
my $NONBLOCK_AND_CLOEXEC = 0x80800;
my $SIGCHLD_ALONE = pack 'Q', 1 << 16;
my %LIMIT = (core => 4, processes => 6);

# `syscall` passes a string by its address, and fills the caller's own variable.
sub call {
    my $name = shift;
    return syscall $number{$name}, @_;
}

sub demand {
    my $name = shift;
    syscall($number{$name}, @_) >= 0 or die "$name: $!\n";
}

sub handle_of {
    my ($descriptor) = @_;
    return undef if $descriptor < 0;
    open my $handle, '<&=', $descriptor or die "descriptor $descriptor: $!\n";
    return $handle;
}

sub now {
    my $time = "\0" x 16;
    demand('clock_gettime', 1, $time);
    my ($seconds, $nanoseconds) = unpack 'q q', $time;
    return $seconds + $nanoseconds / 1e9;
}

# The mode, owner and times of a path, or nothing. Perl's own `lstat` rounds times to seconds.
sub describe {
    my ($path, $facts) = ("$_[0]", "\0" x 256);
    return if call('statx', $HERE, $path, $NO_FOLLOW, 0x7ff, $facts) < 0;
    my ($owner, $mode, @times) = unpack '@20 L @28 S @64 q L @112 q L', $facts;
    return ($mode, $owner, pack 'q4', @times);
}

sub set_times {
    my ($path, $times) = ("$_[0]", $_[1]);
    demand('utimensat', $HERE, $path, $times, $NO_FOLLOW);
}

sub make_node {
    my ($path, $mode) = ("$_[0]", 0 + $_[1]);
    demand('mknodat', $HERE, $path, $mode, 0);
}

sub remove_attributes {
    my ($path, $names) = ("$_[0]", "\0" x 65536);
    my $size = call('llistxattr', $path, $names, length $names);
    call('lremovexattr', $path, $_) for $size > 0 ? split /\0/, substr $names, 0, $size : ();
}

# Runs code as a user who can only signal and own what is that user's.
sub as_user {
    my ($user, $code) = @_;
    demand('setresuid', $user, $user, 0);
    my $result = $code->();
    demand('setresuid', 0, 0, 0);
    return $result;
}

sub join_group {
    my ($group) = @_;
    demand('setgroups', 0, 0);
    demand('setresgid', $group, $group, $group);
}

sub become {
    my ($user) = @_;
    demand('setresuid', $user, $user, $user);
}

# The container forbids new privileges, so no later `exec` brings the others back.
sub keep_only_setuid {
    my ($header, $sets) = (pack('L l', 0x20080522, 0), pack('L6', 1 << 7, 1 << 7, 0, 0, 0, 0));
    demand('capset', $header, $sets);
}

sub limit {
    my ($name, $most) = @_;
    my $both = pack 'Q Q', $most, $most;
    demand('prlimit64', 0, $LIMIT{$name}, $both, 0);
}

# A handle that can be read when a child has ended.
sub child_signals {
    demand('rt_sigprocmask', 0, $SIGCHLD_ALONE, 0, 8);
    return handle_of(call('signalfd4', -1, $SIGCHLD_ALONE, 8, $NONBLOCK_AND_CLOEXEC)) // die "signalfd: $!\n";
}

sub unblock_signals {
    demand('rt_sigprocmask', 1, $SIGCHLD_ALONE, 0, 8);
}

# A child that has ended, its status as a shell gives it, and its processor time. Nothing if there is none.
sub ended_child {
    my ($status, $usage) = ("\0" x 4, "\0" x 144);
    my $pid = call('wait4', -1, $status, 1, $usage);
    return if $pid <= 0;
    my ($code, @time) = (unpack('l', $status), unpack 'q4', $usage);
    return ($pid, $code & 127 ? 128 + ($code & 127) : $code >> 8, $time[0] + $time[2] + ($time[1] + $time[3]) / 1e6);
}

sub new_inotify {
    return handle_of(call('inotify_init1', $NONBLOCK_AND_CLOEXEC));
}
