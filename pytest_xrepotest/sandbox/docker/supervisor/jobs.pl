# The one job that runs at a time: a build, a test, a driver, or the start of a fork server.
package Jobs;

my $job;

# Each of these takes a command, which has `cwd`, `words` and `variables`.
sub build {
    my ($command) = @_;
    launch({ user => $Settings::builder }, $command);
}

sub run {
    my ($command, $protected) = @_;
    lend($protected, $command->{cwd});
    launch({ user => $Settings::runner }, $command);
}

# Returns false if `key` names a server that has yet to be started.
sub drive {
    my ($command, $protected, $key, $source, %talk) = @_;
    my $server = $key ? Servers::find($key) // return 0 : undef;
    lend($protected, $command->{cwd});
    Checkout::show($source);
    my $streams = $server ? $server->{streams} : Streams::new();
    $job = { user => $Settings::runner, streams => $streams, channel => Channel::new(%talk, streams => $streams) };
    return launch($job, $command) unless $server;
    # The run begins as it would have without a server, with the files and the output of the loading.
    Snapshot::put_back([grep { !Checkout::holds($_->{path}) } @{ $server->{snapshot} }]);
    @$streams{qw(head tail)} = @{ $server->{log} };
    @$job{qw(server earlier_seconds)} = ($server, Servers::children_seconds($server));
    Channel::say_to($server->{connection}, 'fork');
    return 1;
}

sub serve {
    my ($command, $protected, $key) = @_;
    my $resume = Writes::suspend();
    lend($protected, $command->{cwd});
    1 while Channel::accept_one();
    launch({ user => $Settings::runner, resume => $resume }, { %$command, serves => 1 });
    $job->{server} = { key => $key, %$job{qw(pid streams)} };
}

sub lend {
    my ($protected, $cwd) = @_;
    Clock::excuse(sub { Files::empty($Settings::out); Checkout::lend($protected, $cwd) });
}

sub launch {
    ($job, my $command) = @_;
    my $streams = $job->{streams} //= Streams::new();
    $job->{pid} = Processes::start(%$command, user => $job->{user}, %$streams{qw(input output)});
}

sub stop {
    # A server that has not reported its child's end by the second time is stuck.
    if ($job->{server} && ($job->{resume} || $job->{stops}++)) {
        Servers::end($job->{server});
        $job->{status} = 137;
    }
    Processes::signal_all($job->{user}, 'KILL');
}

# The excused seconds. Once the job has ended, also its status, the ends of its log, and what its kind adds.
sub await {
    my ($seconds) = @_;
    my $deadline = Kernel::now() + $seconds;
    until (defined $job->{status}) {
        my $left = $deadline - Kernel::now();
        return Clock::take_excused() if $left <= 0;
        attend($left);
    }
    my @results = Clock::excuse(\&finish);
    return (Clock::take_excused(), @results);
}

sub bits {
    my $bits = '';
    vec($bits, fileno $_, 1) = 1 for @_;
    return $bits;
}

sub attend {
    my ($seconds) = @_;
    my ($streams, $channel, $server) = @$job{qw(streams channel server)};
    my ($reading, $writing) = $channel ? $channel->handles : ([], []);
    my @serving = !$server ? () : $server->{connection} ? $server->{connection}{socket} : $Channel::listener;
    my ($readable, $writable) = (bits($Processes::signals, $streams->{reader}, @$reading, @serving), bits(@$writing));
    return if select($readable, $writable, undef, $seconds) <= 0;
    $streams->read_some if vec $readable, fileno $streams->{reader}, 1;
    $channel->attend($readable, $writable) if $channel;
    if (@serving && vec $readable, fileno $serving[0], 1) {
        $server->{connection} ? note_line(Servers::hear($server)) : Servers::greet($server);
    }
    if (vec $readable, fileno $Processes::signals, 1) {
        Processes::reap();
        my @ending = $job->{pid} ? Processes::ending($job->{pid}) : ();
        @$job{qw(status cpu_seconds)} = @ending if @ending;
    }
}

sub note_line {
    my $line = $_[0] // return;
    if ($job->{resume}) {
        @$job{qw(status is_ready)} = (0, $line eq 'ready');
    } elsif ($line =~ /\A\d+\z/) {
        @$job{qw(status cpu_seconds)} = ($line, Servers::children_seconds($job->{server}) - $job->{earlier_seconds});
    } else {
        Servers::end($job->{server});
        $job->{status} = 137;
    }
}

sub finish {
    my ($user, $streams, $channel, $server) = @$job{qw(user streams channel server)};
    my @more;
    if ($job->{resume}) {
        my $fault = $job->{is_ready} ? Servers::keep($server) : 'it did not get ready';
        Servers::end($server) if $fault;
        @more = ($fault, Servers::memory_bytes());
    }
    Processes::end_all($user);
    $streams->renew;
    @more = ($job->{cpu_seconds} // 0, $channel->results) if $channel;
    if ($user == $Settings::runner) {
        Scratch::clean();
        Scratch::open_reports();
        Checkout::take_back();
    }
    $job->{resume}->() if $job->{resume};
    my $status = $job->{status};
    undef $job;
    return ($status, @$streams{qw(head tail)}, @more);
}
