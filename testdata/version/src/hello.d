import core.stdc.stdio; void main(){ puts("hi"); }
