program h; begin writeln('hi'); end.
