# The tester's copy of the repository. It lasts from run to run, and takes the place of the builder's files during one.
# Dependencies are moved into it rather than copied. The folders above them and above the protected file are root's
# and sticky, so a test can change its own entries there but cannot move these. Paths here start with ".".
package Checkout;

use Fcntl qw(:DEFAULT :mode);

my ($repo, $runner) = ($Settings::repo, $Settings::runner);
my ($originals, $resting) = map {"$Settings::checkout/$_"} qw(originals copy);
my $DEPENDENCY_NAMES = join '|', map {quotemeta} @Settings::dependency_folders;
my ($IS_DEPENDENCY, $IS_IN_DEPENDENCY) = (qr{/(?:$DEPENDENCY_NAMES)\z}, qr{/(?:$DEPENDENCY_NAMES)/});

my ($builders, $testers);
# All paths of the copy; the mode and the times of its folders; the folders that are root's.
my (%known, %folders, %guarded, %dependencies);
# What the builder has changed, and what the test has.
my %stale = ('.' => 1);
my %changed;
my ($protected, $working_folder) = ('', '');
# The builder's content and times of the protected file, while a test is shown others.
my ($hidden, $shown_time);

sub lend {
    my ($protected_file, $cwd) = @_;
    return chmod 01777, $repo if $Settings::is_workspace;
    if (!$builders) {
        ($builders, $testers) = (Watch::new(), Watch::new());
        mkdir $resting or die "$resting: $!\n";
    }
    # It must not lead out of the copy.
    $working_folder = $cwd =~ m{/\.\.(/|\z)} ? '' : relative($cwd) =~ s{/+(\./+)*(\.\z)?}{/}gr;
    protect(relative(real_path($protected_file)));
    note_stale($builders->changes);
    move($repo, $originals);
    move($resting, $repo);
    update();
}

sub take_back {
    return if $Settings::is_workspace;
    my $is_whole = remove_additions();
    return_dependencies();
    clear() unless $is_whole;
    uncover();
    $shown_time = undef;
    move($repo, $resting);
    move($originals, $repo);
}

# A file that was put back alone would differ from the others in its change time, which a test could use as a note.
# So if a test has changed one of the repository's own files, the whole copy is made anew.
sub undo {
    return if $Settings::is_workspace || remove_additions();
    return_dependencies();
    clear();
    uncover();
    update();
}

# Puts `source` in the protected file, or the builder's content if it is undefined.
sub show {
    my ($source) = @_;
    my $file = "$repo/$protected";
    if (defined $source) {
        die "no file of the repository is protected\n" unless $protected;
        $hidden //= [Files::content($file), (Kernel::describe($file))[2]];
        Files::put($file, $source);
        # Some caches compare whole seconds.
        $shown_time = 1 + ($shown_time // unpack 'x16 q', $hidden->[1]);
        $shown_time = time if $shown_time < time;
        utime $shown_time, $shown_time, $file;
    } else {
        restore($file);
    }
}

sub restore {
    my ($file) = @_;
    return unless $hidden;
    Files::put($file, $hidden->[0]);
    Kernel::set_times($file, $hidden->[1]);
    $hidden = undef;
}

# It comes after the test's files are gone, which may have filled the disk. A file of a dependency is the builder's own.
sub uncover {
    restore("$repo/$protected") if $known{$protected};
    restore("$originals/$protected") if $protected =~ $IS_IN_DEPENDENCY;
    $hidden = undef;
}

# The absolute paths at or below which a test has changed something.
sub changed_paths {
    return if $Settings::is_workspace;
    note_changed();
    return map { $repo . substr $_, 1 } sort keys %changed;
}

sub holds { $known{ relative($_[0]) } }

sub surely_changed_own_files { $testers && !$testers->is_blind && grep { holds($_) } changed_paths() }

sub relative {
    my ($path) = @_;
    return index("$path/", "$repo/") == 0 ? '.' . substr $path, length $repo : '';
}

sub real_path {
    sysopen my $file, $_[0], O_RDONLY | O_NONBLOCK or return '';
    return -f $file ? readlink '/proc/self/fd/' . fileno $file : '';
}

sub move { rename $_[0], $_[1] or die "$_[0] cannot be moved: $!\n" }

sub protect {
    my ($path) = @_;
    return if $path eq $protected;
    $stale{$_} = 1 for grep { $known{$_} } $protected, $path;
    $protected = $path;
}

sub note_stale {
    my %paths = @_;
    $stale{$_} |= $paths{$_} for keys %paths;
}

sub note_changed {
    my %paths = $testers->changes;
    $changed{$_} = 1 for grep { $_ ne $protected && !$dependencies{$_} } keys %paths;
}

# Returns whether that was all that the test did.
sub remove_additions {
    note_changed();
    my @paths = keys %changed or return 1;
    %changed = ();
    return 0 if grep { $known{$_} } @paths;
    Files::remove(map {"$repo/$_"} @paths);
    # All folders, so that their change times do not tell in which ones the test wrote.
    Kernel::set_times("$repo/$_", $folders{$_}[1]) for keys %folders;
    $testers->changes;
    return 1;
}

sub update {
    if ($stale{'.'}) {
        clear();
        copy('.');
    } else {
        refresh($_, $stale{$_}) for sort keys %stale;
    }
    %stale = ();
    guard();
    move("$originals/$_", "$repo/$_") for keys %dependencies;
    $testers->changes;
}

sub return_dependencies {
    move("$repo/$_", "$originals/$_") for keys %dependencies;
    my %paths = $builders->changes;
    delete @paths{ keys %dependencies };
    note_stale(%paths);
}

# A driver would lose its working directory with the folder, so that one and those above it stay.
sub clear {
    my (undef, @below) = split m{/}, $working_folder;
    my $folder = $repo;
    while ($folder && Files::is_folder($folder)) {
        my $kept = @below ? "$folder/" . shift @below : '';
        $kept = '' unless $kept && Files::is_folder($originals . substr $kept, length $repo);
        Kernel::remove_attributes($folder);
        Files::each_entry($folder, sub { Files::remove(@_) unless $_[0] eq $kept && Files::is_folder($kept) });
        $folder = $kept;
    }
    %$_ = () for \%known, \%folders, \%guarded, \%dependencies;
    $stale{'.'} = 1;
}

sub refresh {
    my ($path, $is_replaced) = @_;
    if ($is_replaced || !$folders{$path}) {
        # Otherwise the folder itself has gone, or has yet to be copied.
        return unless $folders{ Files::parent($path) };
        forget($path);
        Files::remove("$repo/$path");
        copy($path);
        $path = Files::parent($path);
    }
    my ($mode, $times) = original($path) or return;
    $folders{$path} = [$mode, $times];
    dress($path);
}

sub forget {
    my ($path) = @_;
    my @below = $folders{$path} ? grep { index($_, "$path/") == 0 } keys %known, keys %dependencies : ();
    delete @$_{ $path, @below } for \%known, \%folders, \%guarded, \%dependencies;
}

# The mode and the times of one of the builder's paths, which it first closes to the tester's writes.
sub original {
    my ($path) = @_;
    my ($mode, undef, $times) = Kernel::describe("$originals/$path") or return;
    chmod S_IMODE($mode &= ~S_IWOTH), "$originals/$path" if $mode & S_IWOTH && !S_ISLNK($mode);
    return ($mode, $times);
}

sub copy {
    my ($path) = @_;
    my ($from, $to) = ("$originals/$path", "$repo/$path");
    my ($mode, $times) = original($path) or return;
    if (!S_ISLNK($mode) && $path =~ $IS_DEPENDENCY) {
        Files::remove($to);
        return $dependencies{$path} = 1;
    }
    $known{$path} = 1;
    if (S_ISDIR($mode)) {
        $builders->add_folder($from, $path);
        mkdir $to or Files::is_folder($to) or die "$to: $!\n";
        chown $runner, $runner, $to;
        copy($path . substr $_, length $from) for Files::entries($from);
        $folders{$path} = [$mode, $times];
        dress($path);
        return $testers->add_folder($to, $path);
    }
    if (S_ISLNK($mode)) {
        Files::make_link($to, readlink $from, $runner);
    } elsif (S_ISREG($mode)) {
        Files::copy_content($from, $to);
    } else {
        Kernel::make_node($to, $mode);
    }
    Files::set_facts($to, $mode, $path eq $protected ? 0 : $runner, $times);
    $testers->add_file($to, $path);
}

sub dress {
    my ($path) = @_;
    my ($mode, $times) = @{ $folders{$path} };
    Files::set_facts("$repo/$path", $guarded{$path} ? (01777, 0) : ($mode, $runner), $times);
}

sub guard {
    my %before = %guarded;
    %guarded = ('.' => 1);
    for (keys %dependencies, $known{$protected} ? $protected : ()) {
        my $path = $_;
        $guarded{$path} = 1 while ($path = Files::parent($path)) ne '.';
    }
    dress($_) for grep { $before{$_} xor $guarded{$_} } keys %before, keys %guarded;
}
