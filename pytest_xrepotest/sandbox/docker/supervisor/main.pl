# The first process of a container. It answers the harness's requests, and ends when the harness goes away.
# A message is its size and then its fields, each of which is its size and then its bytes.
package main;

my $CHUNK = 1 << 16;
my $unread = '';
# How many bytes follow the request. An archive comes that way, so that it is never in memory as a whole.
my $payload = 0;

sub take {
    my ($size) = @_;
    while (length $unread < $size) {
        sysread STDIN, $unread, $CHUNK, length $unread or exit;
    }
    return substr $unread, 0, $size, '';
}

sub take_payload {
    my $size = $payload < $CHUNK ? $payload : $CHUNK;
    $payload -= $size;
    return take($size);
}

sub list { [unpack '(N/a)*', $_[0]] }

# A field that may be absent starts with a mark if it is not.
sub optional { length $_[0] ? substr $_[0], 1 : undef }

sub command {
    my ($cwd, $words, $variables) = @{ list($_[0]) };
    return { cwd => $cwd, words => list($words), variables => list($variables) };
}

sub prepare {
    Kernel::describe('/') or die "the sandbox needs the system call statx, of Linux 4.11 or later: $!\n";
    my @builders = (map({"/xrepotest/$_"} qw(cache cache/home cache/tmp tools stage)), $Settings::repo);
    Files::walk('/etc', sub { my $mode = (lstat _)[2]; chmod $mode & 07775, $_[0] if $mode & 2 && !-l _; 1 });
    # The engine writes this file only for a container that it gives a network.
    if ((Files::content('/etc/hosts') // '') !~ /localhost/) {
        eval { Files::put('/etc/hosts', "127.0.0.1\tlocalhost\n::1\tip6-localhost ip6-loopback\n") };
    }
    Files::make_folders($_, 0) for @builders, $Settings::checkout;
    chown $Settings::builder, $Settings::builder, @builders;
    for my $folder (grep { !m{/cache/} } @builders) {
        Files::walk($folder, sub { -l _ or chown $Settings::builder, $Settings::builder, $_[0] });
    }
    chmod 0700, '/xrepotest/cache', $Settings::checkout;
    Processes::prepare();
    Channel::prepare();
    return;
}

# Runs one of our own commands on the request's payload, and returns its output.
sub execute {
    my ($user, $cwd, @words) = @_;
    pipe my $input, my $feed and open my $log, '+>', "$Settings::checkout/log" or die "$!\n";
    unlink "$Settings::checkout/log";
    my $pid = Processes::start(user => $user, cwd => $cwd, words => \@words, input => $input, output => $log);
    close $input;
    Files::write_all($feed, take_payload()) while $payload;
    close $feed;
    my $status = Processes::wait_for($pid);
    my $output = Files::content('/proc/self/fd/' . fileno $log);
    die "$output\n" if $status;
    return $output;
}

sub unpack_archive {
    my ($folder) = @_;
    Files::make_folders($folder, $Settings::builder);
    # Loading a locale takes a third of its time, and names stay as they are without one.
    local $ENV{LC_ALL} = 'C';
    return execute($Settings::builder, $folder, qw(tar -xmf -));
}

sub drive {
    my ($seconds, $command, $protected, $key, $source, $secret, $request, @fields) = @_;
    my @trials;
    while (my ($request, $start, $end, $middle) = splice @fields, 0, 4) {
        push @trials, { request => $request, start => $start, end => $end, middle => optional($middle) };
    }
    my @talk = (secret => $secret, request => $request, trials => \@trials);
    Jobs::drive(command($command), $protected, $key, optional($source), @talk) or return;
    return Jobs::await($seconds);
}

my %REQUESTS = (
    prepare => \&prepare,
    unpack => \&unpack_archive,
    execute => sub { execute(0, '/', @_) },
    lock_program => sub { Writes::lock_program(@_); () },
    write => sub { Writes::replace($_[0], optional($_[1])); () },
    reset => sub { Writes::undo(); () },
    read => sub { Writes::content($_[0]) // () },
    build => sub { Jobs::build(command($_[1])); Jobs::await($_[0]) },
    run => sub { Jobs::run(command($_[1]), $_[2]); Jobs::await($_[0]) },
    serve => sub { Jobs::serve(command($_[1]), @_[2, 3]); Jobs::await($_[0]) },
    drive => \&drive,
    await => \&Jobs::await,
    stop => sub { Jobs::stop(); Jobs::await($_[0]) },
    thread_times => \&Processes::thread_times,
    flush => sub { () },
);

$0 = 'supervisor';
umask 022;
# Requests that need no reply come together with the next one that does, which fails if one of them has.
my $fault;
while (1) {
    (my ($name, $wants_reply), $payload, my @fields) = @{ list(take(unpack 'N', take(4))) };
    my @reply;
    if (!defined $fault) {
        eval { @reply = $REQUESTS{$name}->(@fields); 1 }
            or $fault = "`$name` failed in the container: " . substr $@, -500;
    }
    take_payload() while $payload;
    next unless $wants_reply;
    Files::write_all(\*STDOUT, pack 'N/a', pack '(N/a)*', $fault // '', @reply) or exit;
    undef $fault;
}
