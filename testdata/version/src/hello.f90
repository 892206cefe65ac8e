program h
print *, "hi"
end program
