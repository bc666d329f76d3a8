-- The tables that this job reads.
CREATE TABLE customers (id int PRIMARY KEY, city varchar(40));
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, amount decimal(10,2), ordered_on date);
INSERT INTO customers VALUES (1, 'Porto'), (2, 'Lyon');
INSERT INTO orders VALUES
  (1, 1, 120.50, '2020-03-03'), (2, 2, 42.00, '2020-03-03'), (3, 1, 8.90, '2020-03-04'), (4, 2, 5.00, '2999-01-01');
