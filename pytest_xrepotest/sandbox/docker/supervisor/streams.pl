# A job's standard streams: no input, and a pipe of which the head and the tail are kept.
package Streams;

use Fcntl;

my ($SET_OWNER, $SET_SIGNAL, $SET_PIPE_SIZE, $UNLOCK) = (8, 10, 1031, 8);
my $PIPE_BYTES = 1 << 16;

sub new {
    open my $input, '<', '/dev/null' or die "/dev/null: $!\n";
    pipe my $reader, my $output or die "pipe: $!\n";
    fcntl $reader, F_SETFL, O_NONBLOCK;
    # Programs open /dev/stdout by its name.
    chmod 0622, $output;
    return bless { input => $input, output => $output, reader => $reader, head => '', tail => '' };
}

sub read_some {
    my ($self) = @_;
    sysread $self->{reader}, my $chunk, $PIPE_BYTES or return 0;
    $self->{head} .= substr $chunk, 0, $Settings::log_end - length $self->{head}, '';
    $self->{tail} .= $chunk;
    my $excess = length($self->{tail}) - $Settings::log_end - 1;
    substr $self->{tail}, 0, $excess, '' if $excess > 0;
    return 1;
}

# All children of one driver share these open files, and with them whatever one of them has set.
sub renew {
    my ($self) = @_;
    1 while $self->read_some;
    for my $handle (@$self{qw(input output)}) {
        fcntl $handle, $_, 0 for F_SETFL, $SET_OWNER, $SET_SIGNAL;
        flock $handle, $UNLOCK;
    }
    fcntl $self->{output}, $SET_PIPE_SIZE, $PIPE_BYTES;
}
