# What a test can leave outside the repository: files in the folders that all may write to, and System V objects.
package Scratch;

my @FOLDERS = ('/tmp', $Settings::home, '/dev/shm', '/dev/mqueue', $Settings::is_workspace ? $Settings::repo : ());
my %REMOVE = (
    shm => sub { shmctl $_[0], 0, 0 },
    msg => sub { msgctl $_[0], 0, 0 },
    sem => sub { semctl $_[0], 0, 0, 0 },
);
my %listings = map { $_ => Files::reader("/proc/sysvipc/$_") } keys %REMOVE;

sub folders { (@FOLDERS, $Settings::out) }

sub clean {
    Files::walk($_, \&remove_if_testers) for @FOLDERS;
    # Their times would tell when the last test wrote there.
    utime undef, undef, folders();
    for my $kind (keys %REMOVE) {
        my @objects = $listings{$kind}->() =~ /^ *-?\d+ +(\d+)/mg or next;
        Kernel::as_user($Settings::runner, sub { $REMOVE{$kind}->($_) for @objects });
    }
}

sub remove_if_testers {
    return 1 if (lstat _)[4] != $Settings::runner;
    Files::remove($_[0]);
    return 0;
}

# Links and pipes go: left as a report, one would mislead or block whoever reads it.
sub open_reports {
    Files::walk($Settings::out, sub {
        my $mode = (lstat _)[2] & 07777;
        return -f _ || -d _ ? chmod $mode | (-d _ || $mode & 0111 ? 0555 : 0444), $_[0] : unlink $_[0];
    });
}
