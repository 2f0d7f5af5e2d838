       01  CARD-PAYMENT.
           05  ACCOUNT        PIC X(16).
           05  PAID           PIC 9(8).
           05  TRADE          PIC X(12).
           05  AMOUNT         PIC S9(9)V99 COMP-3.
