# Tells which paths of a tree have changed. Where inotify cannot tell, all of them have.
package Watch;

my ($ATTRIBUTES, $OVERFLOW, $REMOVED, $NO_FOLLOW) = (0x4, 0x4000, 0x8000, 0x2000000);
# Closing a file that was open for writing counts, since a write through a memory map has no event of its own.
my $ANY_CHANGE = 0x3ce;

sub new {
    # The kernel has a quota of watches for each user, and root's is the host's too.
    return bless { handle => Kernel::as_user($Settings::runner, \&Kernel::new_inotify), paths => {} };
}

sub is_blind { !$_[0]{handle} }

sub add_folder { add(@_, $ANY_CHANGE) }

# A folder's watch misses what is done to a file under a second name. This one reports that it got one.
sub add_file { add(@_, $ATTRIBUTES) }

sub add {
    my ($self, $place, $path, $events) = @_;
    return if $self->is_blind;
    my $watch = Kernel::call('inotify_add_watch', fileno $self->{handle}, $place, $events | $NO_FOLLOW);
    if ($watch < 0) { %$self = () } else { $self->{paths}{$watch} = $path }
}

# The paths that changed since the last call. Each has 1 if it was written, made or removed, and 0 for its attributes.
sub changes {
    my ($self) = @_;
    return ('.' => 1) if $self->is_blind;
    my %changed;
    while (sysread $self->{handle}, my $events, 1 << 16) {
        my @fields = unpack '(l L x4 L/a)*', $events;
        while (my ($watch, $mask, $name) = splice @fields, 0, 3) {
            $changed{'.'} = 1 if $mask & $OVERFLOW;
            my $path = $self->{paths}{$watch} // next;
            if ($mask & $REMOVED) {
                delete $self->{paths}{$watch};
                next;
            }
            $name =~ tr/\0//d;
            $changed{ length $name ? "$path/$name" : $path } |= $mask & $ANY_CHANGE & ~$ATTRIBUTES ? 1 : 0;
        }
    }
    return %changed;
}
