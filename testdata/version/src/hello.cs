class H { static void Main(){ System.Console.WriteLine("hi"); } }
