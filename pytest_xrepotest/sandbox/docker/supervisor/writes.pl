# The files that the harness sets for the builder, and what they replaced.
package Writes;

my $STAGE = '/xrepotest/stage';
my %replaced;

sub content {
    my ($path) = @_;
    return -f $path && -s _ <= $Settings::read_bytes ? Files::content($path) : undef;
}

sub store {
    my ($path, $content) = @_;
    if (!defined $content || -l $path) {
        unlink $path or $! == Errno::ENOENT or $! == Errno::ENOTDIR or die "$path: $!\n";
    }
    return unless defined $content;
    Files::make_folders(Files::parent($path), $Settings::builder);
    Files::put($path, $content);
}

sub replace {
    my ($path, $content) = @_;
    $replaced{$path} = content($path) unless exists $replaced{$path} || index($path, "$STAGE/") == 0;
    store($path, $content);
}

# Restored files get a new time stamp, or build tools would keep what they made of the replaced ones.
sub undo {
    store($_, $replaced{$_}) for sort keys %replaced;
    %replaced = ();
    Files::empty($STAGE, $Settings::out);
}

# Puts back what was replaced in the repository. Returns code that writes the new files again, with their times.
sub suspend {
    my @paths = grep { Checkout::relative($_) } sort keys %replaced;
    my @written = map { [$_, content($_), (Kernel::describe($_))[2]] } @paths;
    store($_, $replaced{$_}) for @paths;
    return sub {
        for (@written) {
            my ($path, $content, $times) = @$_;
            store($path, $content);
            Kernel::set_times($path, $times) if defined $content;
        }
    };
}

sub lock_program {
    my ($path, $content, $mode) = @_;
    Files::remove($path);
    store($path, $content);
    chmod oct $mode, $path and utime 0, 0, $path or die "$path: $!\n";
}
