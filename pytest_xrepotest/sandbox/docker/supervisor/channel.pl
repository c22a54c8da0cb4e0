# The socket that drivers connect to. docs/drivers.md gives the lines that it carries.
package Channel;

use Fcntl;

# Loading the module Socket for these would take as long as all the rest of the supervisor.
my ($UNIX, $STREAM, $SOCKET_LEVEL) = (1, 1, 1);
my $MOST_CONNECTIONS = 512;

our $listener;

sub prepare {
    Files::make_folders(Files::parent($Settings::channel), 0);
    socket $listener, $UNIX, $STREAM, 0 and bind $listener, pack('S Z*', $UNIX, $Settings::channel)
        and listen $listener, $MOST_CONNECTIONS and chmod 0666, $Settings::channel or die "the channel: $!\n";
    fcntl $listener, F_SETFL, O_NONBLOCK;
}

sub accept_one {
    accept my $socket, $listener or return undef;
    fcntl $socket, F_SETFL, O_NONBLOCK;
    my ($pid, $user) = unpack 'l L', getsockopt $socket, $SOCKET_LEVEL, $Kernel::PEER_CREDENTIALS;
    return { socket => $socket, pid => $pid, user => $user, unread => '', unsent => '' };
}

# Takes `secret`, `request`, and `trials`, each of which has a request. Its source is its `middle`, between so many
# bytes of the `start` and the `end` of the last source.
sub new {
    1 while accept_one();
    # `parts` has the report and then the trials. `room` is for the later connections, and then for the driver.
    my @room = ($Settings::channel_bytes) x 2;
    return bless { @_, connections => [], parts => [''], unsealed => '', source => '', room => \@room };
}

# The handles to wait for: those to read, and those to write.
sub handles {
    my ($self) = @_;
    my @open = @{ $self->{connections} };
    my @listening = @open < $MOST_CONNECTIONS ? $listener : ();
    return ([@listening, map { $_->{socket} } @open], [map { $_->{socket} } grep { length $_->{unsent} } @open]);
}

sub attend {
    my ($self, $readable, $writable) = @_;
    my @open = @{ $self->{connections} };
    send_some($_) for grep { vec $writable, fileno $_->{socket}, 1 } @open;
    $self->receive($_) for grep { vec $readable, fileno $_->{socket}, 1 } @open;
    $self->greet if vec $readable, fileno $listener, 1;
}

# The report, the unsealed lines, and the lines of each trial. The driver must have ended.
sub results {
    my ($self) = @_;
    $self->{is_over} = 1;
    $self->drain(@{ $self->{connections} });
    my ($report, @trials) = @{ $self->{parts} };
    return ($report, $self->{unsealed}, @trials);
}

# Reads what ended processes have left in these connections, and in those that were never accepted.
sub drain {
    my ($self, @connections) = @_;
    while (my $connection = shift(@connections) // $self->greet) {
        1 while $self->receive($connection);
    }
}

sub greet {
    my ($self) = @_;
    my $connection = accept_one() // return undef;
    push @{ $self->{connections} }, $connection;
    if ($self->{driver}) {
        say_to($connection, 'join ' . ($self->{trial} // $self)->{request});
    } else {
        die "a driver asked for a run without becoming the tester\n" if $connection->{user} != $Settings::runner;
        $self->{driver} = $connection;
        say_to($connection, "run $self->{secret} $self->{request}");
    }
    return $connection;
}

sub say_to {
    my ($connection, $line) = @_;
    $connection->{unsent} .= "$line\n";
    send_some($connection);
}

sub send_some {
    my ($connection) = @_;
    my $sent = syswrite $connection->{socket}, $connection->{unsent};
    return if !defined $sent && $! == Errno::EAGAIN;
    substr $connection->{unsent}, 0, $sent // length $connection->{unsent}, '';
}

# Returns whether there may be more to read.
sub receive {
    my ($self, $connection) = @_;
    my $is_driver = $connection == $self->{driver} ? 1 : 0;
    my $size = sysread $connection->{socket}, my $chunk, 1 << 16;
    return 0 if !defined $size && $! == Errno::EAGAIN;
    if (!$size || ($self->{room}[$is_driver] -= $size) < 0) {
        shutdown $connection->{socket}, 2;
        $self->{connections} = [grep { $_ != $connection } @{ $self->{connections} }];
        return 0;
    }
    my $end = 1 + rindex $chunk, "\n";
    $connection->{unread} .= substr $chunk, 0, $end || $size, '';
    return 1 unless $end;
    (my $lines, $connection->{unread}) = ($connection->{unread}, $chunk);
    $is_driver ? $self->unseal($lines) : ($self->{unsealed} .= $lines);
    return 1;
}

# What precedes the secret is dropped, or a test could spoil a line by writing half of one before it.
sub unseal {
    my ($self, $lines) = @_;
    for my $line ($lines =~ /\Q$self->{secret}\E (.*\n)/g) {
        if ($line ne "next\n") {
            $self->{parts}[$self->{trial} ? -1 : 0] .= $line;
        } elsif (!$self->{is_over}) {
            Clock::excuse(sub { $self->begin_trial });
        }
    }
}

sub begin_trial {
    my ($self) = @_;
    my $driver = $self->{driver};
    my $spared = $self->{spared} //= [Processes::with_ancestors($driver->{pid})];
    Processes::end_all($Settings::runner, @$spared);
    $self->drain(grep { $_ != $driver } @{ $self->{connections} });
    $self->{streams}->renew;
    if ($self->{snapshot}) {
        Scratch::clean();
        Files::empty($Settings::out);
        Checkout::undo();
        Snapshot::put_back($self->{snapshot});
    }
    $self->{snapshot} //= Snapshot::take() if @{ $self->{trials} };
    # A driver that a test has marked gets no more trials. The harness starts another for the rest.
    my $inheritance = ($self->{describe} //= Processes::inheritance($driver->{pid}))->();
    @{ $self->{trials} } = () if ($self->{inheritance} //= $inheritance) ne $inheritance;
    my $trial = $self->{trial} = shift @{ $self->{trials} };
    return say_to($driver, 'end') unless $trial;
    my ($start, $end, $middle) = @$trial{qw(start end middle)};
    substr $self->{source}, $start, length($self->{source}) - $start - $end, $middle if defined $middle;
    Checkout::show(defined $middle ? $self->{source} : undef);
    push @{ $self->{parts} }, '';
    say_to($driver, "trial $trial->{request}");
}
