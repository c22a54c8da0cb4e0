# The time that the supervisor's own work takes during a job, which the job is not charged.
package Clock;

my $excused = 0;

sub excuse {
    my ($work) = @_;
    my $began = Kernel::now();
    my @results = $work->();
    $excused += Kernel::now() - $began;
    return @results;
}

# The seconds since the last call.
sub take_excused {
    (my $seconds, $excused) = ($excused, 0);
    return $seconds;
}
