# Reading, making and removing files.
package Files;

use Fcntl qw(:DEFAULT :mode);

my $CHUNK = 1 << 16;

sub parent { $_[0] =~ s{/[^/]*\z}{}r }

sub is_folder { lstat $_[0] and -d _ }

sub entries {
    my ($folder) = @_;
    opendir my $listing, $folder or return;
    return map {"$folder/$_"} grep { $_ ne '.' && $_ ne '..' } readdir $listing;
}

# One at a time, for folders that a test may have filled with more names than fit in the memory that it left.
sub each_entry {
    my ($folder, $visit) = @_;
    opendir my $listing, $folder or return;
    while (defined(my $name = readdir $listing)) {
        $visit->("$folder/$name") if $name ne '.' && $name ne '..';
    }
}

sub content {
    my ($path) = @_;
    sysopen my $file, $path, O_RDONLY | O_NONBLOCK or return undef;
    return rest_of($file);
}

# Returns code that gives a file's content at that moment. For /proc, where most of the time would go to opening it.
sub reader {
    my ($path) = @_;
    sysopen my $file, $path, O_RDONLY or return sub {''};
    return sub { sysseek $file, 0, 0; rest_of($file) };
}

sub rest_of {
    my ($file, $content) = ($_[0], '');
    1 while sysread $file, $content, 8192 + length $content, length $content;
    return $content;
}

sub write_all {
    my ($handle, $at) = ($_[0], 0);
    while ($at < length $_[1]) {
        $at += syswrite($handle, $_[1], length($_[1]) - $at, $at) // return 0;
    }
    return 1;
}

# A file that is there already keeps its owner and its mode.
sub put {
    my ($path) = @_;
    sysopen my $file, $path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK or die "$path: $!\n";
    write_all($file, $_[1]) or die "$path: $!\n";
}

sub copy_content {
    my ($from, $to) = @_;
    sysopen my $source, $from, O_RDONLY or die "$from: $!\n";
    sysopen my $target, $to, O_WRONLY | O_CREAT | O_EXCL or die "$to: $!\n";
    while (sysread $source, my $chunk, $CHUNK) {
        write_all($target, $chunk) or die "$to: $!\n";
    }
}

sub make_link {
    my ($path, $target, $owner) = @_;
    Kernel::as_user($owner, sub { symlink $target, $path }) and return;
    # The owner may have no way into the folder.
    symlink $target, $path or die "$path: $!\n";
}

sub set_facts {
    my ($path, $mode, $owner, $times) = @_;
    if (!S_ISLNK($mode)) {
        chown $owner, $owner, $path and chmod S_IMODE($mode), $path or die "$path: $!\n";
    }
    Kernel::set_times($path, $times);
}

sub make_folders {
    my ($folder, $owner) = @_;
    return if $folder eq '' || -d $folder;
    make_folders(parent($folder), $owner);
    mkdir $folder and chown $owner, $owner, $folder or die "$folder: $!\n";
}

sub remove {
    for my $path (@_) {
        next if remove_below($path, 64);
        # A tree can be deeper than a path can be long.
        system 'rm', '-rf', '--', $path;
        die "$path cannot be removed\n" if lstat $path;
    }
}

sub remove_below {
    my ($path, $depth) = @_;
    return 1 if unlink $path or $! == Errno::ENOENT or $! == Errno::ENOTDIR;
    return 0 unless $depth && is_folder($path);
    each_entry($path, sub { remove_below($_[0], $depth - 1) });
    return rmdir $path;
}

sub empty { each_entry($_, \&remove) for @_ }

# Calls `visit` for all below a folder, with `_` set by `lstat`. It enters a folder if `visit` returns true.
sub walk {
    my ($folder, $visit) = @_;
    each_entry($folder, sub {
        my ($path) = @_;
        lstat $path or return;
        my $is_folder = -d _;
        walk($path, $visit) if $visit->($path) && $is_folder;
    });
}
