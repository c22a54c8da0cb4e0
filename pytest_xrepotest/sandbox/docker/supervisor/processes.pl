# Starting, finding and ending the container's processes.
package Processes;

my $ENDS_WITHIN_SECONDS = 30;
my %ACCOUNTS = (
    $Settings::builder => ['builder', '/xrepotest/cache/home', '/xrepotest/cache/tmp'],
    $Settings::runner => ['tester', $Settings::home, '/tmp'],
);
my $usual_priority = getpriority 0, 0;
# The status and the processor time of the children that `start` made, once they have ended.
my %children;

our $signals = Kernel::child_signals();

sub prepare {
    # Ordinary code asks who is running it. Our entries go first, so that no namesake hides them.
    for my $id (keys %ACCOUNTS) {
        my ($name, $home) = @{ $ACCOUNTS{$id} };
        Files::put('/etc/passwd', "$name:x:$id:$id:$name:$home:/bin/sh\n" . (Files::content('/etc/passwd') // ''));
        Files::put('/etc/group', "$name:x:$id:\n" . (Files::content('/etc/group') // ''));
    }
    # Hundreds of busy processes must not starve the supervisor.
    setpriority 0, 0, $usual_priority - 19;
}

# `how` has the user, cwd, words, variables, input and output. One that `serves` stays root, to change its user itself.
sub start {
    my (%how) = @_;
    my $pid = fork // die "fork: $!\n";
    if (!$pid) {
        eval { enter(%how) };
        syswrite STDERR, $@;
        exit 125;
    }
    $children{$pid} = undef;
    return $pid;
}

sub enter {
    my (%how) = @_;
    my ($user, @words) = ($how{user}, @{ $how{words} });
    open STDIN, '<&', $how{input} and open STDOUT, '>&', $how{output} and open STDERR, '>&', $how{output} or die "$!\n";
    Kernel::unblock_signals();
    # When memory runs out, the kernel must pick this and not the supervisor.
    eval { Files::put('/proc/self/oom_score_adj', 1000) };
    setpriority 0, 0, $usual_priority;
    Kernel::limit(core => 0);
    Kernel::limit(processes => $Settings::processes) if $user == $Settings::runner;
    chdir $how{cwd} or die "cannot enter $how{cwd}: $!\n";
    if (my $account = $ACCOUNTS{$user}) {
        @ENV{qw(USER LOGNAME HOME TMPDIR PWD)} = (@$account[0, 0, 1, 2], readlink '/proc/self/cwd');
        Kernel::join_group($user);
        $how{serves} ? (setpgrp(0, 0), Kernel::keep_only_setuid()) : Kernel::become($user);
    }
    /(.*?)=(.*)/s and $ENV{$1} = $2 for @{ $how{variables} // [] };
    exec { $words[0] } @words;
    my $is_missing = $! == Errno::ENOENT;
    syswrite STDERR, "$words[0]: " . ($is_missing ? 'not found' : $!) . "\n";
    exit($is_missing ? 127 : 126);
}

sub reap {
    sysread $signals, my $ignored, 4096;
    # Orphans come here too, and a test can make them without end.
    for (1 .. 4 * $Settings::processes) {
        my ($pid, @ending) = Kernel::ended_child() or return;
        $children{$pid} = \@ending if exists $children{$pid};
    }
    kill CHLD => $$;
}

# The status and the processor time of a child, once. Nothing while it runs.
sub ending {
    my ($pid) = @_;
    return $children{$pid} ? @{ delete $children{$pid} } : ();
}

sub disown { delete $children{ $_[0] } }

sub wait_for {
    my ($pid) = @_;
    until ($children{$pid}) {
        vec(my $ready = '', fileno $signals, 1) = 1;
        select $ready, undef, undef, undef;
        reap();
    }
    return (ending($pid))[0];
}

sub all_but {
    my %spared = map { $_ => 1 } $$, @_;
    opendir my $listing, '/proc' or die "/proc: $!\n";
    return grep { /^\d/ && !$spared{$_} } readdir $listing;
}

# The fields of /proc/PID/stat, from the state on.
sub facts { split ' ', (Files::content("/proc/$_[0]/stat") // '') =~ s/.*\) //sr }

sub with_ancestors {
    my ($pid) = @_;
    return $pid && $pid != $$ ? ($pid, with_ancestors((facts($pid))[1])) : ();
}

sub is_running_as {
    my ($pid, $user) = @_;
    my $status = Files::content("/proc/$pid/status") // return 0;
    return $status =~ /^Uid:.*\b$user\b/m && !($status =~ /^State:\s+[ZX]/m && $status =~ /^Threads:\s+[01]$/m);
}

# A signal to -1 reaches all of a user's processes at once, so none can fork away from it.
sub signal_all {
    my ($user, $signal) = @_;
    Kernel::as_user($user, sub { kill $signal, -1 });
}

# Ends a user's processes but for the `spared` ones, and waits until they have let go of their files.
sub end_all {
    my ($user, @spared) = @_;
    my @servers = Servers::pids();
    return if @spared && !all_but(@spared, @servers);
    my ($deadline, $pause) = (Kernel::now() + $ENDS_WITHIN_SECONDS, 0.0002);
    while (1) {
        signal_all($user, @spared ? 'STOP' : 'KILL');
        my @left = grep { is_running_as($_, $user) } all_but(@spared, @servers) or last;
        kill KILL => @left;
        die "a process in the container could not be killed\n" if Kernel::now() > $deadline;
        select undef, undef, undef, $pause < 0.01 ? $pause *= 2 : $pause;
    }
    kill CONT => @spared;
    reap();
}

# Returns code that describes what another process of the same user can set for this one, and so hand to its children.
sub inheritance {
    my ($pid) = @_;
    my ($status, @files) = map { Files::reader("/proc/$pid/$_") } qw(status limits oom_score_adj);
    return sub { join ' ', map({ $_->() } @files), $status->() =~ /^Cpus_allowed:(.*)/m, getpriority 0, $pid };
}

sub thread_times {
    my @files = map {"$_/schedstat"} map { Files::entries("/proc/$_/task") } all_but(Servers::pids());
    return map { my $times = Files::content($_); $times ? ($_, $times) : () } @files;
}
