# A driver whose requests are Perl code. It reports the code's value, and forks for each trial.
use strict;
use Socket;

our ($channel, $secret, $loaded);
$| = 1;

sub dial {
    socket my $socket, AF_UNIX, SOCK_STREAM, 0;
    connect $socket, pack_sockaddr_un($ENV{XREPOTEST_CHANNEL}) or die "connect: $!";
    return ($socket, split ' ', <$socket> =~ s/\n//r, 2);
}

sub seal { syswrite $channel, "$secret $_\n" for @_ }

sub content { local (@ARGV, $/) = @_; -e $_[0] ? scalar <> : 'none' }

sub put { open my $file, '>', $_[0] or die "$_[0]: $!"; syswrite $file, $_[1] }

sub value_of { join(' ', eval $_[0]) . $@ =~ s/\n//gr }

sub trials {
    while (seal('next'), <$channel> =~ /^trial (.*)/) {
        my $code = $1;
        pipe my $reader, my $writer;
        my $child = fork or do { close $channel; syswrite $writer, value_of($code) . "\n"; exit };
        close $writer;
        seal(<$reader> =~ s/\n//r);
        waitpid $child, 0;
    }
    return 'ended';
}

($channel, my $word, my $rest) = dial();
$> = $rest if $word eq 'serve';
$loaded = value_of($ENV{LOAD});
if ($word eq 'serve') {
    $> = 0;
    syswrite $channel, "ready\n";
    while (1) {
        <$channel> or exit;
        my $child = fork or last;
        waitpid $child, 0;
        syswrite $channel, ($? & 127 ? 128 + ($? & 127) : $? >> 8) . "\n";
    }
    close $channel;
    require POSIX;
    POSIX::setuid($rest);
    chdir $ENV{PWD};
    ($channel, $word, $rest) = dial();
}
($secret, my $code) = split ' ', $rest, 2;
seal(value_of($code));
