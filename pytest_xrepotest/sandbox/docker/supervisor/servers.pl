# Fork servers, each known by a key that the harness chose.
package Servers;

my $MOST = 4;
my $TICKS_A_SECOND = 100;
# The one that was used last comes first.
my @servers;

sub pids { map { @{ $_->{pids} } } @servers }

# Returns a server that is ready, if there is one.
sub find {
    my ($key) = @_;
    my ($server) = grep { $_->{key} eq $key } @servers or return undef;
    # One that waits has nothing to say.
    if (defined hear($server)) {
        end($server);
        return undef;
    }
    @servers = ($server, grep { $_ != $server } @servers);
    return $server;
}

# A server's next line, or '' if it has gone. Nothing while it has yet to say one.
sub hear {
    my ($server) = @_;
    my $connection = $server->{connection} // return undef;
    my $size = sysread $connection->{socket}, $connection->{unread}, 256, length $connection->{unread};
    return $1 if $connection->{unread} =~ s/\A(.*)\n//;
    return $size || (!defined $size && $! == Errno::EAGAIN) ? undef : '';
}

sub greet {
    my ($server) = @_;
    $server->{connection} = Channel::accept_one() // return;
    Channel::say_to($server->{connection}, "serve $Settings::runner");
}

# Keeps a server that said it is ready. Returns why not, if its children could leave something for one another.
sub keep {
    my ($server) = @_;
    my $pid = $server->{connection}{pid};
    $server->{pids} = [Processes::with_ancestors($pid)];
    unshift @servers, $server;
    kill KILL => grep { ((Processes::facts($_))[2] // 0) == $server->{pid} } Processes::all_but(pids());
    Processes::end_all($Settings::runner);
    return 'it is not root' unless (Files::content("/proc/$pid/status") // '') =~ /^Uid:\s+0\s+0\s+0\s/m;
    my $maps = Files::content("/proc/$pid/maps") || return 'its memory cannot be inspected';
    return "it holds shared memory: $1" if $maps =~ /^(\S+ .w.s .*)/m;
    return 'it changed a file of the repository' if Checkout::surely_changed_own_files();
    $server->{snapshot} = [grep { $_->{mode} && !Checkout::holds($_->{path}) } @{ Snapshot::take() }];
    $server->{streams}->renew;
    $server->{log} = [@{ $server->{streams} }{qw(head tail)}];
    end($servers[-1]) if @servers > $MOST;
    return '';
}

sub end {
    my ($server) = @_;
    @servers = grep { $_ != $server } @servers;
    # It may have yet to make its own process group.
    kill KILL => $server->{pid} unless Processes::ending($server->{pid});
    kill KILL => -$server->{pid};
    Processes::disown($server->{pid});
}

sub children_seconds {
    my ($user, $system) = (Processes::facts($_[0]{connection}{pid}))[13, 14];
    return (($user // 0) + ($system // 0)) / $TICKS_A_SECOND;
}

sub memory_bytes {
    my $kib = 0;
    $kib += (Files::content("/proc/$_/status") // '') =~ /^RssAnon:\s+(\d+)/m ? $1 : 0 for pids();
    return 1024 * $kib;
}
